# The platform knows only the customers C001 to C003, which are those of platform_cases.
# To try this config on a scripted stand-in, start one and set BANKING_PLATFORM_URL=http://127.0.0.1:8600:
#   python -m bench_core.examples.platform_service --port 8600
notes: Governed cases on the banking platform, graded offline. Needs BANKING_PLATFORM_ENABLED=true and BANKING_PLATFORM_URL.
dataset: platform_cases
models:
  - name: Banking platform
    provider: platform
