# A record as release 0.1.0 writes it. Clusters hold such records, so this file never changes.
apiVersion: v1
binaryData:
  a96692e8ec43bbc4.gz: H4sIAAAAAAAA/ypJzS3ISSxJtVJQLy5ITbZSqE7OzytJzMxLLSq2UoiuzkvMTbVSKDPSUcjMTUxPtVJIrUjMLchJ1UvOz9UvzkxJrY2tVecCBAAA//9jZk9jRgAAAA==
data:
  record.json: |-
    {
     "version": 1,
     "templates": {
      "side": {
       "phase": "stable",
       "reason": "its rollout was taken away, so a text that had not been staged went live at once",
       "announced": "stable",
       "stable": {
        "id": "c4244f4b82270966dc9769d58607f58fd4e94365ba15862e99a9722090f61016",
        "text": "a96692e8ec43bbc4.gz"
       }
      }
     }
    }
kind: ConfigMap
metadata:
  name: injector-record
