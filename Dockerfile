FROM python:3.11-slim

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 CAPBENCH_WORKSPACE=/data

# The sandbox of the `code` check. docs/methods/code.md has the options that it needs of `docker run`.
RUN apt-get update && apt-get install -y --no-install-recommends bubblewrap && rm -rf /var/lib/apt/lists/*

WORKDIR /app
COPY requirements.txt ./
RUN pip install --require-hashes -r requirements.txt
COPY . ./
RUN pip install --no-deps --editable .

RUN useradd --create-home --uid 1000 capbench && install -d -o capbench /data
# An --env-file may blank the variable, and the default workspace must be on the volume too.
RUN ln -s /data /home/capbench/runs
USER capbench
VOLUME /data
# Mount your own configs/ and .streamlit/secrets.toml here.
WORKDIR /home/capbench

EXPOSE 8501
# The server answers this under any path prefix too.
HEALTHCHECK --start-period=30s \
    CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:8501/_stcore/health')"]
# This stops with a message until CAPBENCH_ACCESS is read-only or oidc.
CMD ["capbench", "app", "--host", "0.0.0.0", "--no-browser"]
