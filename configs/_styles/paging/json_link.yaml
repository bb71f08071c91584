# yaml-language-server: $schema=../../millrace.schema.json
#
# Each reply names the next: {"data": [...], "links": {"next": "https://..."}}
key_prefix: paging/json_link
client:
  base_url: https://api.example.com/v1/
resources:
  - name: orders
    write_disposition: replace
    endpoint:
      data_selector: data
      paginator:
        type: json_link
        next_url_path: links.next
