# yaml-language-server: $schema=../../millrace.schema.json
#
# OAuth 2 on behalf of a user. If the API rotates the refresh token, the new one is stored, encrypted.
key_prefix: auth/refresh_token
client:
  base_url: https://api.example.com/v1/
  auth:
    type: oauth2_refresh_token
    token_url: https://api.example.com/oauth/token
    client_id: ${SHOP_CLIENT_ID}
    client_secret: ${SHOP_CLIENT_SECRET}
    refresh_token: ${SHOP_REFRESH_TOKEN}
resources:
  - name: orders
    write_disposition: replace
