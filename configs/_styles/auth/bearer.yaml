# yaml-language-server: $schema=../../millrace.schema.json
#
# A token, sent as Authorization: Bearer ...
key_prefix: auth/bearer
client:
  base_url: https://api.example.com/v1/
  auth:
    type: bearer
    token: ${SHOP_TOKEN}
resources:
  - name: orders
    write_disposition: replace
