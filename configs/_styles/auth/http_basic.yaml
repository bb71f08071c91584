# yaml-language-server: $schema=../../millrace.schema.json
#
# A name and a password.
key_prefix: auth/http_basic
client:
  base_url: https://api.example.com/v1/
  auth:
    type: http_basic
    username: ${SHOP_USER}
    password: ${SHOP_PASSWORD}
resources:
  - name: orders
    write_disposition: replace
