notes: Governed cases on the banking platform, graded offline. Needs BANKING_PLATFORM_ENABLED=true and BANKING_PLATFORM_URL.
dataset: platform_cases
models:
  - name: Banking platform
    provider: platform
