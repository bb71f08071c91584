# yaml-language-server: $schema=../../millrace.schema.json
#
# A key in the query. It is added to next links too, and masked in messages.
key_prefix: auth/api_key_query
client:
  base_url: https://api.example.com/v1/
  auth:
    type: api_key
    name: key
    api_key: ${SHOP_API_KEY}
    location: query
resources:
  - name: orders
    write_disposition: replace
