# yaml-language-server: $schema=../../millrace.schema.json
#
# A request for each value of a list, all into one table, with the value in the column _shop.
key_prefix: loading/fan_out
client:
  base_url: https://api.example.com/v1/
resources:
  - name: orders
    write_disposition: replace
    fan_out:
      shop: [north, south]
    endpoint: shops/{shop}/orders
