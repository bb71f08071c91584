# yaml-language-server: $schema=../../millrace.schema.json
#
# The reply holds a cursor to send back: {"meta": {"next_cursor": "abc"}}, then ?after=abc
key_prefix: paging/cursor
client:
  base_url: https://api.example.com/v1/
resources:
  - name: orders
    write_disposition: replace
    endpoint:
      data_selector: data
      paginator:
        type: cursor
        cursor_path: meta.next_cursor
        cursor_param: after
