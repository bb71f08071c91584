# yaml-language-server: $schema=../../millrace.schema.json
#
# A key in a header of its own.
key_prefix: auth/api_key_header
client:
  base_url: https://api.example.com/v1/
  auth:
    type: api_key
    name: X-API-Key
    api_key: ${SHOP_API_KEY}
    location: header
resources:
  - name: orders
    write_disposition: replace
