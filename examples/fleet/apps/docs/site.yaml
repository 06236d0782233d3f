apiVersion: apps/v1
kind: Deployment
metadata:
  name: site
  namespace: docs
spec:
  selector:
    matchLabels:
      app: site
  template:
    metadata:
      labels:
        app: site
    spec:
      containers:
        - name: site
          image: registry.example.com/site:1.0.0
---
apiVersion: v1
kind: Service
metadata:
  name: site
  namespace: docs
spec:
  selector:
    app: site
  ports:
    - port: 80
