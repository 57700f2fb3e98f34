apiVersion: apps/v1
kind: Deployment
metadata:
  name: madebook
  labels:
    app.kubernetes.io/name: madebook
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: madebook
  template:
    metadata:
      labels:
        app.kubernetes.io/name: madebook
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: madebook
      containers:
        - name: madebook
          image: madebook
          args: [serve]
          ports:
            - name: http
              containerPort: 8080
          envFrom:
            - configMapRef:
                name: madebook
          env:
            - name: MADEBOOK_DATABASE_URL_FILE
              value: /etc/madebook/database-url
            - name: GITHUB_APP_PRIVATE_KEY_FILE
              value: /etc/madebook/private-key
            - name: GITHUB_APP_WEBHOOK_SECRET_FILE
              value: /etc/madebook/webhook-secret
            - name: GITHUB_OAUTH_CLIENT_SECRET_FILE
              value: /etc/madebook/client-secret
            - name: MADEBOOK_SIGNING_KEY
              valueFrom:
                secretKeyRef:
                  name: madebook
                  key: signing-key
                  # Without it, records are chained but not signed.
                  optional: true
          volumeMounts:
            - name: secrets
              mountPath: /etc/madebook
              readOnly: true
            # madebook export gathers its output here.
            - name: tmp
              mountPath: /tmp
          # The port opens only after migrations, which get five minutes.
          startupProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 3
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 3
          lifecycle:
            # GitHub does not resend a webhook, so keep answering until the ingress has dropped this pod.
            preStop:
              sleep:
                seconds: 10
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
            limits:
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
      volumes:
        - name: tmp
          emptyDir: {}
        - name: secrets
          secret:
            secretName: madebook
            defaultMode: 288 # 0440
