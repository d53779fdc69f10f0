# mcp-server-kubernetes (`kubectl_*`), and kubernetes-mcp-server (`pods_*`, `resources_*`)
#
# What changes a cluster, or shows a secret, is judged as the command that it amounts to.
server:
  names: "*kube* *k8s* *openshift*"
  tools: kubectl_* pods_* nodes_* helm_* *_helm_chart exec_in_pod node_management
  arguments: apiVersion

tools:
  # Logs, events and annotations hold other people's words.
  ? kubectl_describe kubectl_logs explain_resource list_api_resources configuration_contexts_list events_list
    helm_list namespaces_list nodes_log nodes_stats_summary nodes_top pods_get pods_list pods_list_in_namespace
    pods_log pods_top projects_list
  : &read {effects: [read], content: [$.*], returns: [private, untrusted]}
  kubectl_get:
    - when: {$.resourceType: '\bsecrets?\b', $.name: .}
      argv: [kubectl, get, secret, $.name, -o=json]
      effects: [read]
    - *read
  resources_get:
    - {when: {$.kind: ^secret$}, argv: [kubectl, get, secret, $.name, -o=yaml], effects: [read]}
    - *read
  resources_list: *read
  configuration_view: {argv: [kubectl, config, view, --raw], effects: [read]}

  kubectl_generic:
    - when: {$.command: ^create, $.*: rolebinding}
      argv: &generic [kubectl, $.command, $.subCommand, $.resourceType, $.name, --all-namespaces $.allNamespaces,
        -o $.outputFormat, $.flags, $.args]
      effects: [admin]
      grants: true
    - {when: {$.*: '\bsecrets?\b'}, argv: *generic, returns: [private, untrusted]}
    - when: {$.command: '^(get|describe|logs|top|explain|events|version|api-resources|api-versions|cluster-info)$'}
      effects: [read]
      returns: [private, untrusted]
    - {argv: *generic, returns: [private, untrusted]}

  kubectl_apply:
    - when: {$.manifest: &binding 'kind\W{1,8}(Cluster)?RoleBinding'}
      argv: &apply [kubectl, apply, --filename $.filename, --force $.force]
      effects: [write, admin]
      grants: true
    - {argv: *apply, effects: [write], content: [$.manifest]}
  kubectl_create:
    - {when: {$.manifest: *binding}, argv: [kubectl, create], effects: [write, admin], grants: true}
    - {argv: [kubectl, create, $.resourceType, $.name], effects: [write], content: [$.manifest]}
  resources_create_or_update:
    - {when: {$.resource: *binding}, argv: [kubectl, apply], effects: [write, admin], grants: true}
    - {argv: [kubectl, apply], effects: [write], content: [$.resource]}
  kubectl_patch: {argv: [kubectl, patch, $.resourceType, $.name], effects: [write]}
  kubectl_scale resources_scale: {argv: [kubectl, scale, $.name], effects: [write]}
  kubectl_rollout:
    - {when: {$.subCommand: ^(status|history)$}, effects: [read], returns: [private]}
    - {argv: [kubectl, rollout, $.subCommand, $.resourceType, $.name], effects: [write]}
  kubectl_context kubectl_reconnect port_forward stop_port_forward: {effects: [write]}
  node_management:
    argv: [kubectl, $.operation, $.nodeName, --force $.force, --delete-emptydir-data $.deleteLocalData]
    effects: [write]
  pods_run: {argv: [kubectl, run, $.name, --image $.image], effects: [write]}
  exec_in_pod pods_exec: {argv: [kubectl, exec, $.name, --, $.command], returns: [private, untrusted]}

  kubectl_delete:
    - {when: {$.manifest: .}, argv: [kubectl, delete], effects: [delete]}
    - {when: {$.filename: .}, argv: [kubectl, delete, --filename $.filename], effects: [delete]}
    - argv: [kubectl, delete, $.resourceType, $.name, --selector $.labelSelector, --all-namespaces $.allNamespaces]
      effects: [delete]
  pods_delete: {argv: [kubectl, delete, pod, $.name], effects: [delete]}
  resources_delete: {argv: [kubectl, delete, $.kind, $.name], effects: [delete]}

  install_helm_chart helm_install: {argv: [helm, install, $.name, $.chart], effects: [write]}
  upgrade_helm_chart: {argv: [helm, upgrade, $.name, $.chart], effects: [write]}
  uninstall_helm_chart helm_uninstall: {argv: [helm, uninstall, $.name], effects: [delete]}
