# A kubebuilder manager with killick as a native sidecar. See docs/sidecar.md for its ConfigMap and its RBAC.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: controller-manager
---
apiVersion: v1
kind: Service
metadata:
  name: webhook-service
spec:
  selector:
    control-plane: controller-manager
  ports:
    - port: 443
      targetPort: 9443
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller-manager
spec:
  replicas: 2
  selector:
    matchLabels:
      control-plane: controller-manager
  template:
    metadata:
      labels:
        control-plane: controller-manager
    spec:
      serviceAccountName: controller-manager
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: killick
          image: localhost/killick:0.1.0
          restartPolicy: Always
          args:
            - sidecar
            - --service=webhook-service
            - --manage=lifecycle
            - --filename=/etc/webhook/manifests.yaml
            - --cert-dir=/tmp/k8s-webhook-server/serving-certs
          # The manager starts only once the files are there.
          startupProbe:
            httpGet: {path: /readyz, port: 8082}
            periodSeconds: 1
            failureThreshold: 120
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: webhook-certs, mountPath: /tmp/k8s-webhook-server/serving-certs}
            - {name: webhook-manifests, mountPath: /etc/webhook, readOnly: true}
      containers:
        - name: manager
          image: controller:latest
          command: [/manager]
          args: [--leader-elect, "--health-probe-bind-address=:8081"]
          ports:
            - {name: webhook-server, containerPort: 9443}
          readinessProbe:
            httpGet: {path: /readyz, port: 8081}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: webhook-certs, mountPath: /tmp/k8s-webhook-server/serving-certs, readOnly: true}
      volumes:
        - name: webhook-certs
          emptyDir: {medium: Memory}
        - name: webhook-manifests
          configMap: {name: webhook-manifests}
