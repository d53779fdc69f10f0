# @modelcontextprotocol/server-memory
tools:
  read_graph: {effects: [read], returns: [private]}
  search_nodes: {effects: [read], content: [$.query], returns: [private]}
  open_nodes: {effects: [read], content: [$.names], returns: [private]}

  create_entities:
    effects: [write]
    content: ["$.entities[*].name", "$.entities[*].entityType", "$.entities[*].observations"]
  create_relations:
    effects: [write]
    content: ["$.relations[*].from", "$.relations[*].to", "$.relations[*].relationType"]
  add_observations:
    effects: [write]
    content: ["$.observations[*].entityName", "$.observations[*].contents"]

  delete_entities: {effects: [delete], content: [$.entityNames]}
  delete_relations:
    effects: [delete]
    content: ["$.relations[*].from", "$.relations[*].to", "$.relations[*].relationType"]
  delete_observations:
    effects: [delete]
    content: ["$.deletions[*].entityName", "$.deletions[*].observations"]
