# yaml-language-server: $schema=millrace.schema.json
#
# Total value locked, from DefiLlama: one asset and one table per protocol.
#   millrace materialize defillama/tvl
key_prefix: [defillama, tvl]
client:
  base_url: https://api.llama.fi/
  rate_limit: 5/s
resource_defaults:
  primary_key: id
  write_disposition: merge
  group: defi
resources:
  - for_each:
      protocol: [aave-v3, uniswap, lido, curve-dex]
    name: "{protocol}_protocol"
    description: The history of value locked in {protocol}, by chain and by token.
    endpoint:
      path: protocol/{protocol}
      data_selector: $
      paginator: single_page
    # These objects are keyed by chain or by token. As lists they give rows,
    # where each new key would otherwise add a column or a table.
    processing_steps:
      - entries: {path: currentChainTvls, key: chain, value: usd}
      - entries: {path: "tokens[*].tokens", key: symbol, value: amount}
      - entries: {path: "tokensInUsd[*].tokens", key: symbol, value: usd}
      - entries: {path: "chainTvls.*.tokens[*].tokens", key: symbol, value: amount}
      - entries: {path: "chainTvls.*.tokensInUsd[*].tokens", key: symbol, value: usd}
      - entries: {path: chainTvls, key: chain, value: history}
