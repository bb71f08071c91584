# yaml-language-server: $schema=../../millrace.schema.json
#
# The last row's ID is the cursor, and a flag says whether more follow, as at Stripe.
key_prefix: paging/last_id
client:
  base_url: https://api.example.com/v1/
resources:
  - name: orders
    write_disposition: replace
    endpoint:
      data_selector: data
      paginator:
        type: cursor
        cursor_path: data[-1].id
        cursor_param: starting_after
        has_more_path: has_more
