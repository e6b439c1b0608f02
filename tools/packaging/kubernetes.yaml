# NOT RUN: these manifests have never been applied to a cluster. docs/scaling.md says what they need.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tensorweir
spec:
  # Each pod keeps a name, tensorweir-N.tensorweir, by which a proxy can hash sessions.
  serviceName: tensorweir
  replicas: 2
  selector:
    matchLabels: {app: tensorweir}
  template:
    metadata:
      labels: {app: tensorweir}
    spec:
      # The two flags below, and time to save durable sessions.
      terminationGracePeriodSeconds: 90
      securityContext: {runAsNonRoot: true, runAsUser: 8500, fsGroup: 8500}
      containers:
        - name: server
          image: tensorweir # Built from the Dockerfile, and pushed to a registry of yours.
          args:
            - --rest_api_port=8501
            - --token_file=/secrets/tokens
            - --model_name=model
            - --model_base_path=/models/model
            - --drain_delay_seconds=10
            - --drain_seconds=60
            - --log_format=json
          ports:
            - {name: grpc, containerPort: 8500}
            - {name: rest, containerPort: 8501}
          # Health needs no token. It says SERVING once each model has a live version.
          startupProbe:
            grpc: {port: 8500}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            grpc: {port: 8500}
            periodSeconds: 2
            failureThreshold: 1
          livenessProbe:
            grpc: {port: 8500}
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: models, mountPath: /models, readOnly: true}
            - {name: tokens, mountPath: /secrets, readOnly: true}
      volumes:
        - name: models
          persistentVolumeClaim: {claimName: tensorweir-models, readOnly: true}
        - name: tokens
          secret: {secretName: tensorweir-tokens}
---
apiVersion: v1
kind: Service
metadata:
  name: tensorweir
spec:
  # Headless: a Service balances connections, and gRPC sends all its calls down one.
  clusterIP: None
  selector: {app: tensorweir}
  ports:
    - {name: grpc, port: 8500, appProtocol: kubernetes.io/h2c}
    - {name: rest, port: 8501}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tensorweir
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: tensorweir}
