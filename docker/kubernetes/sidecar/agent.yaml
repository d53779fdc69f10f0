# A StatefulSet, so that the receipts and the session's labels outlive the pod.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: agent
spec:
  serviceName: agent
  selector:
    matchLabels: {app.kubernetes.io/name: agent}
  template:
    metadata:
      labels: {app.kubernetes.io/name: agent}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 75 # the agent stops first, and the gateway drains in what is left
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch # or each start would open the keys to the group
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: firewall
          image: gatewright-firewall
          args: ["10001"]
          securityContext:
            runAsNonRoot: false
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL], add: [NET_ADMIN]}
        - name: authority
          image: gatewright
          command: [gatewright-authority, /authority/ca-key.pem]
          securityContext: &gateway
            runAsUser: 10001
            runAsGroup: 10001
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/gatewright}
            - {name: authority, mountPath: /authority, readOnly: true}
        # With `restartPolicy: Always`, these two start before the agent and stop after it.
        - name: gateway
          image: gatewright
          restartPolicy: Always
          args:
            - serve
            - --listen=127.0.0.1:8484
            - --no-auth
            - --config=/etc/gatewright/servers.json
            - --policy=/etc/gatewright/policy.yaml
            - --drain-timeout=25
          env: &settings
            - {name: GATEWRIGHT_SESSION, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: GATEWRIGHT_KEY_FILE, value: /secrets/key}
            - {name: GATEWRIGHT_PROXY_PASSWORD, valueFrom: {secretKeyRef: {name: gatewright, key: proxy-password}}}
            - {name: GATEWRIGHT_LOG_FORMAT, value: json}
          # The kubelet cannot reach the pod's loopback, so the probes run inside.
          startupProbe:
            exec: {command: [gatewright-health, "8484", /readyz]}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            exec: {command: [gatewright-health, "8484", /healthz]}
            timeoutSeconds: 5
          resources: &resources
            requests: {cpu: 250m, memory: 384Mi}
            limits: {memory: 1Gi}
          securityContext: *gateway
          volumeMounts: &mounts
            - {name: state, mountPath: /var/lib/gatewright}
            - {name: config, mountPath: /etc/gatewright, readOnly: true} # a subPath would never be updated
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: tmp, mountPath: /tmp}
        - name: egress
          image: gatewright
          restartPolicy: Always
          args: [proxy, "--listen=127.0.0.1:8486", --policy=/etc/gatewright/policy.yaml]
          env: *settings
          startupProbe:
            exec: {command: [gatewright-health, "8486"]}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          resources: *resources
          securityContext: *gateway
          volumeMounts: *mounts
      containers:
        - name: agent
          image: my-agent
          env:
            - {name: MCP_URL, value: "http://127.0.0.1:8484/mcp"}
            - {name: PROXY_PASSWORD, valueFrom: {secretKeyRef: {name: gatewright, key: proxy-password}}}
            - {name: HTTP_PROXY, value: &door "http://agent:$(PROXY_PASSWORD)@127.0.0.1:8486"}
            - {name: HTTPS_PROXY, value: *door}
            - {name: http_proxy, value: *door}
            - {name: https_proxy, value: *door}
            - {name: NO_PROXY, value: &direct "localhost,127.0.0.1"}
            - {name: no_proxy, value: *direct}
            - {name: NODE_USE_ENV_PROXY, value: "1"}
            - {name: SSL_CERT_FILE, value: &certificate /certificate/ca.pem}
            - {name: CURL_CA_BUNDLE, value: *certificate}
            - {name: REQUESTS_CA_BUNDLE, value: *certificate}
            - {name: GIT_SSL_CAINFO, value: *certificate}
            - {name: NODE_EXTRA_CA_CERTS, value: *certificate}
          # The firewall knows the agent only by its uid. It must differ from the gateway's, and stay so.
          securityContext:
            runAsUser: 20001
            runAsGroup: 20001
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: certificate, mountPath: /certificate, readOnly: true}
      volumes:
        - {name: config, configMap: {name: gatewright-config}}
        - {name: tmp, emptyDir: {sizeLimit: 1Gi}}
        - name: secrets
          secret: {secretName: gatewright, defaultMode: 288, items: [{key: key, path: key}]} # 0440
        - name: authority
          secret: {secretName: gatewright, defaultMode: 288, items: [{key: ca-key.pem, path: ca-key.pem}]}
        - {name: certificate, configMap: {name: gatewright-ca}}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
