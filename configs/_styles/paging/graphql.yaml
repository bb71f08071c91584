# yaml-language-server: $schema=../../millrace.schema.json
#
# A GraphQL connection: the cursor goes in the body, and errors come with status 200.
key_prefix: paging/graphql
client:
  base_url: https://api.example.com/v1/
resources:
  - name: orders
    write_disposition: replace
    endpoint:
      path: graphql
      method: POST
      json:
        query: |
          query ($after: String) {
            orders(first: 100, after: $after) {
              nodes { id total }
              pageInfo { endCursor hasNextPage }
            }
          }
      data_selector: data.orders.nodes
      error_path: errors
      paginator:
        type: cursor
        cursor_path: data.orders.pageInfo.endCursor
        cursor_body_path: variables.after
        has_more_path: data.orders.pageInfo.hasNextPage
