# A StatefulSet, since each replica keeps its chain and its signing key on a volume of its own.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: gatewright
spec:
  replicas: 3
  serviceName: gatewright-replicas
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: gatewright}
  template:
    metadata:
      labels: {app.kubernetes.io/name: gatewright}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # the Service's would look like settings: GATEWRIGHT_PORT and so on
      terminationGracePeriodSeconds: 50 # the pause, the drain, and time to ship the last receipts
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch # or each start would open the keys to the group
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: gatewright}
      initContainers:
        - name: authority
          image: gatewright
          command: [gatewright-authority, /authority/ca-key.pem]
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/gatewright}
            - {name: authority, mountPath: /authority, readOnly: true}
      containers:
        - name: gateway
          image: gatewright
          args:
            - serve
            - --listen=0.0.0.0:8484
            - --allow-host=gatewright
            - --allow-host=gatewright.$(NAMESPACE)
            - --allow-host=gatewright.$(NAMESPACE).svc
            - --allow-host=gatewright.$(NAMESPACE).svc.cluster.local
            - --config=/etc/gatewright/servers.json
            - --policy=/etc/gatewright/policy.yaml
            - --drain-timeout=25
          env: &settings
            - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: GATEWRIGHT_DATABASE_URL_FILE, value: /secrets/database-url}
            - {name: GATEWRIGHT_KEY_FILE, value: /secrets/key}
            - {name: GATEWRIGHT_PROXY_PASSWORD, valueFrom: {secretKeyRef: {name: gatewright, key: proxy-password}}}
            - {name: GATEWRIGHT_LOG_FORMAT, value: json}
          ports: [{name: mcp, containerPort: 8484}]
          startupProbe:
            httpGet: {path: /healthz, port: mcp}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe: # not /readyz: a restart does not bring the database back
            httpGet: {path: /healthz, port: mcp}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: mcp}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle: &pause # until the Service has stopped sending new connections here
            preStop: {exec: {command: [sleep, "5"]}}
          resources: &resources
            requests: {cpu: 500m, memory: 384Mi}
            limits: {memory: 1Gi}
          securityContext: *confined
          volumeMounts: &mounts
            - {name: state, mountPath: /var/lib/gatewright}
            - {name: config, mountPath: /etc/gatewright, readOnly: true} # a subPath would never be updated
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: tmp, mountPath: /tmp}
        - name: egress
          image: gatewright
          # `serve` names a session after the token's principal, so a token for `agent` shares this one.
          args: [proxy, "--listen=0.0.0.0:8486", --policy=/etc/gatewright/policy.yaml, --session=agent]
          env: *settings
          ports: [{name: egress, containerPort: 8486}]
          readinessProbe:
            tcpSocket: {port: egress}
          lifecycle: *pause
          resources: *resources
          securityContext: *confined
          volumeMounts: *mounts
      volumes:
        - {name: config, configMap: {name: gatewright-config}}
        - {name: tmp, emptyDir: {sizeLimit: 1Gi}}
        - name: secrets
          secret:
            secretName: gatewright
            defaultMode: 288 # 0440
            items: [{key: key, path: key}, {key: database-url, path: database-url}]
        - name: authority
          secret: {secretName: gatewright, defaultMode: 288, items: [{key: ca-key.pem, path: ca-key.pem}]}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gatewright
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow # with the database down none is ready, and no node could drain
  selector:
    matchLabels: {app.kubernetes.io/name: gatewright}
