# The controller's record in format 2. Clusters hold such records, so this file never changes.
apiVersion: v1
binaryData:
  3ba3a51326a10c02.gz: H4sIAAAAAAACAzWMOwqAMBBE+5xisEmlFna5TZBFA/mxWQuJubvBTzXM481w8j4dYlCbEgrZWyGDSwEl02p6AmuKYl0kLm8fEW3oVtldzsQPA1ywW4e6VvxHGJg2V4TPARNam7+FWbS6AUAmGxh5AAAA
  812d1da19a8dfd5a.gz: H4sIAAAAAAACAzWMuwqAMBAE+3zFksZKxTZ/E+SQQF5cTlBi/t0QsVpmGJaT9+kUg9qUUMjeChk8CiiZdtMX2FMU6yJx+XhGtKFXmdN1DwO4YI+uplrx30AzHa4I3xoLWltHb7ZJvRUbwUt1AAAA
  8a3eaed58002adc9.gz: H4sIAAAAAAACAytKTc8sLimqtFJIrUjMLchJ1UvOz+UCACki9tUWAAAA
  6101c8bcd145e258.gz: H4sIAAAAAAACAzWMOwqAMBBE+5xisEmlYpvbLGGRQD6yWQuJubtBsRrm8WakxFhOdWjdKKcjkrLDbYB6sHcjAV+yUsgs9eszMqVhqZDn+iIgJNoHs63h/8EkvIeqck1Y0Pv6DdxmzQMo1gTrdwAAAA==
  657620ea59619714.gz: H4sIAAAAAAACAzWMOwqAMBBE+5xisEmlNla5TZBFA/mxWQuJubvBTzXM481w8j4dYlCbEgrZWyGDSwEl02p6AmuKYl0kLm8fEW3oVtldzsQPA1ywW4e6VvxHGJg2V4TPARNam7+FWbS6AcUwVB15AAAA
  fe8e286577df2d94.gz: H4sIAAAAAAACA6uuVkhJTcvMS1VQKkpNzywuKapUUqitra5W0AtLzClNLdaDCUNEU/NSgAwuADEF4kM3AAAA
data:
  candidates: logs, old, proxy, traces
  record.json: |-
    {
     "version": 2,
     "templates": {
      "large": {
       "plan": {
        "steps": [
         5,
         25,
         100
        ],
        "first": {
         "matchLabels": {
          "env": "staging"
         }
        },
        "soak": "10m0s",
        "timeout": "10m0s",
        "maxFailures": 1
       },
       "noRoom": true
      },
      "live": {
       "stable": {
        "id": "5fc24d4a9b249baf",
        "text": "3ba3a51326a10c02.gz",
        "values": "8a3eaed58002adc9.gz",
        "helpers": "fe8e286577df2d94.gz"
       },
       "wentLive": true
      },
      "logs": {
       "plan": {
        "steps": [
         5,
         25,
         100
        ],
        "first": {
         "matchLabels": {
          "env": "staging"
         }
        },
        "soak": "10m0s",
        "timeout": "10m0s",
        "maxFailures": 1
       },
       "stable": {
        "id": "5fc24d4a9b249baf",
        "text": "3ba3a51326a10c02.gz",
        "values": "8a3eaed58002adc9.gz",
        "helpers": "fe8e286577df2d94.gz"
       },
       "candidate": {
        "id": "8702485f7d3f15ab",
        "text": "657620ea59619714.gz",
        "values": "8a3eaed58002adc9.gz",
        "helpers": "fe8e286577df2d94.gz"
       },
       "previous": "0a1b2c3d4e5f6071"
      },
      "old": {
       "plan": {
        "steps": [
         5,
         25,
         100
        ],
        "first": {
         "matchLabels": {
          "env": "staging"
         }
        },
        "soak": "10m0s",
        "timeout": "10m0s",
        "maxFailures": 1
       },
       "stable": {
        "id": "5fc24d4a9b249baf",
        "text": "3ba3a51326a10c02.gz",
        "values": "8a3eaed58002adc9.gz",
        "helpers": "fe8e286577df2d94.gz"
       },
       "removing": true
      },
      "proxy": {
       "plan": {
        "steps": [
         5,
         25,
         100
        ],
        "first": {
         "matchLabels": {
          "env": "staging"
         }
        },
        "soak": "10m0s",
        "timeout": "10m0s",
        "maxFailures": 1
       },
       "candidate": {
        "id": "0c41f5b812947c2b",
        "text": "812d1da19a8dfd5a.gz",
        "values": "8a3eaed58002adc9.gz",
        "helpers": "fe8e286577df2d94.gz"
       },
       "rolledBack": true
      },
      "traces": {
       "plan": {
        "steps": [
         5,
         25,
         100
        ],
        "first": {
         "matchLabels": {
          "env": "staging"
         }
        },
        "soak": "10m0s",
        "timeout": "10m0s",
        "maxFailures": 1
       },
       "stable": {
        "id": "36baeca2c0138bed",
        "text": "6101c8bcd145e258.gz",
        "values": "8a3eaed58002adc9.gz",
        "helpers": "fe8e286577df2d94.gz"
       },
       "candidate": {
        "id": "36baeca2c0138bed",
        "text": "6101c8bcd145e258.gz",
        "values": "8a3eaed58002adc9.gz",
        "helpers": "fe8e286577df2d94.gz"
       },
       "unconfirmed": true
      }
     },
     "changes": [
      {
       "templates": [
        "logs",
        "old"
       ],
       "phase": "progressing",
       "reason": "restarting shop/deployment/web",
       "announced": "progressing",
       "run": {
        "plan": {
         "steps": [
          5,
          25,
          100
         ],
         "soak": "10m0s",
         "timeout": "10m0s",
         "maxFailures": 1
        },
        "first": [
         {
          "matchLabels": {
           "env": "staging"
          }
         }
        ],
        "steps": [
         {
          "percent": 5,
          "threshold": 70368744177664,
          "began": "2026-03-02T09:00:00Z"
         },
         {
          "percent": 25,
          "threshold": 351843720888320,
          "began": "2026-03-02T09:20:00Z"
         }
        ],
        "opened": "2026-03-02T09:00:00Z",
        "switched": "2026-03-02T09:20:00Z",
        "soaking": "2026-03-02T09:20:02Z",
        "inFlight": [
         {
          "workload": "shop/deployment/web",
          "purpose": "candidate",
          "try": 1,
          "stamp": "2026-03-02T09:20:05Z",
          "previous": "",
          "generation": 7,
          "spec": "5f1c0a9e3b7d2c44",
          "ready": 1,
          "deadline": "2026-03-02T09:30:05Z",
          "held": true
         }
        ],
        "witnessed": [
         "logs"
        ],
        "suspects": {
         "shop/deployment/cart": {
          "stage": "testing",
          "hash": 4242,
          "since": "2026-03-02T09:21:00Z",
          "cause": "added-pull",
          "complaint": "pod cart-1: container shipper: ErrImagePull",
          "spec": "9d0c1b2a3f4e5d6c",
          "renewed": true
         }
        },
        "excused": 1,
        "newcomers": [
         "shop/pod/debug"
        ],
        "blocked": {
         "shop/deployment/api": "2026-03-02T09:21:00Z"
        },
        "updated": 4,
        "affected": 20
       },
       "failed": {
        "shop/statefulset/db": "pod db-1: container shipper: CrashLoopBackOff"
       },
       "unhealthy": {
        "shop/daemonset/agent": "pod agent-x7k2p is not ready"
       },
       "givenUp": {
        "shop/deployment/cache": "it may no longer be restarted"
       },
       "outdated": {
        "shop/job/report": "it still has the old revision, since the controller does not restart it"
       }
      },
      {
       "templates": [
        "proxy"
       ],
       "phase": "rolled-back",
       "reason": "aborted by injector rollout abort",
       "announced": "rolled-back"
      },
      {
       "templates": [
        "traces"
       ],
       "phase": "waiting",
       "announced": "paused",
       "promoted": true
      }
     ]
    }
kind: ConfigMap
metadata:
  name: injector-record
