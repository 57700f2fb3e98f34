# Ingress cannot refuse a path, so this lists every one but /metrics and the probes.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: madebook
spec:
  tls:
    - hosts: [madebook.example.com]
      secretName: madebook-tls
  rules:
    - host: madebook.example.com
      http:
        paths:
          - {path: /, pathType: Exact, backend: &madebook {service: {name: madebook, port: {name: http}}}}
          - {path: /api, pathType: Prefix, backend: *madebook}
          - {path: /mcp, pathType: Prefix, backend: *madebook}
          - {path: /missions, pathType: Prefix, backend: *madebook}
          - {path: /repos, pathType: Prefix, backend: *madebook}
          - {path: /insights, pathType: Prefix, backend: *madebook}
          - {path: /signin, pathType: Prefix, backend: *madebook}
          - {path: /auth, pathType: Prefix, backend: *madebook}
          - {path: /install, pathType: Prefix, backend: *madebook}
          - {path: /installed, pathType: Prefix, backend: *madebook}
          - {path: /setup, pathType: Prefix, backend: *madebook}
          - {path: /static, pathType: Prefix, backend: *madebook}
          - {path: /ruleset.json, pathType: Exact, backend: *madebook}
