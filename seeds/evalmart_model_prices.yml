seeds:
  - name: evalmart_model_prices
    description: >
      One row per model, with its list price per million tokens. `make prices` generates the rows in
      dollars from the genai-prices package (MIT, by Pydantic). Those of Cortex are second-hand.
      `evalmart_prices` and `evalmart_price_model` add to these rows and override them.
    config:
      # dbt would otherwise load the rows into the columns of an earlier release.
      full_refresh: true
      column_types:
        input_per_million: double
        cached_input_per_million: double
        output_per_million: double
        cache_write_per_million: double
        long_prompt_tokens: bigint
        long_input_per_million: double
        long_cached_input_per_million: double
        long_output_per_million: double
        long_cache_write_per_million: double
        as_of: date
    columns:
      - name: model
        description: In lower case. It also matches with a provider's prefix, a region or a date.
      - name: unit
        description: "`usd`, or `credits`, which `evalmart_usd_per_credit` converts."
      - name: input_per_million
        description: The price of prompt tokens.
      - name: cached_input_per_million
        description: The price of cache reads. Empty means the same as other prompt tokens.
      - name: output_per_million
        description: The price of completion tokens, reasoning included.
      - name: cache_write_per_million
        description: The price of cache writes. Empty means the same as other prompt tokens.
      - name: long_prompt_tokens
        description: A call whose prompt has more tokens than this costs the `long_` prices.
      - name: as_of
        description: The day on which the price held.
