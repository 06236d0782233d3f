apiVersion: apps/v1
kind: Deployment
metadata:
  name: mailer
  namespace: store
spec:
  selector:
    matchLabels: {app: mailer}
  template:
    metadata:
      labels: {app: mailer}
    spec:
      containers:
        - {name: mailer, image: "registry.example.com/mailer:1.0.0"}
