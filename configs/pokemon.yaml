# yaml-language-server: $schema=millrace.schema.json
#
# The moves that each Pokémon can learn, from PokéAPI: one asset per Pokémon.
#   millrace materialize pokemon/moves
key_prefix: [pokemon, moves]
client:
  base_url: https://pokeapi.co/api/v2/
  paginator: single_page
resource_defaults:
  write_disposition: replace
  checks:
    - min_rows: 1
resources:
  - for_each:
      id: [rayquaza, pikachu, charizard, bulbasaur, ditto, espurr, farfetchd]
    name: "{id}_pokemon"
    description: The moves of {id}.
    endpoint:
      path: pokemon/{id}
      data_selector: $.moves
