apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  greeting: {{ .Values.greeting | quote }}
  audience: {{ .Values.audience | quote }}
  deployedBy: {{ .Values.deployedBy | quote }}
