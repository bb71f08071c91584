# yaml-language-server: $schema=../../millrace.schema.json
#
# OAuth 2 for machines. Tokens are shared by all assets and renewed before they expire.
key_prefix: auth/client_credentials
client:
  base_url: https://api.example.com/v1/
  auth:
    type: oauth2_client_credentials
    token_url: https://api.example.com/oauth/token
    client_id: ${SHOP_CLIENT_ID}
    client_secret: ${SHOP_CLIENT_SECRET}
    scopes: [orders.read]
resources:
  - name: orders
    write_disposition: replace
