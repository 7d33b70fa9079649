# The least that the kubernetes runner needs in its namespace. Bind it to whoever starts runs:
#   kubectl --namespace agents apply --filename role.yaml
#   kubectl --namespace agents create rolebinding planloom --role planloom --user NAME
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: planloom
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, get, list, watch, delete]
  - apiGroups: ['']
    resources: [pods]
    verbs: [get, list]
  # Code, logs and variables go through `kubectl exec`.
  - apiGroups: ['']
    resources: [pods/exec]
    verbs: [create]
  # To tell why a pod does not start.
  - apiGroups: ['']
    resources: [events]
    verbs: [list]
