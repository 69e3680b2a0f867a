# A record as release 0.1.0 writes it. Clusters hold such records, so this file never changes.
apiVersion: v1
binaryData:
  1e1570a03aaff83b.gz: H4sIAAAAAAAA/xzMsQrCQAwG4L1P8W9dDk0rLnkV6RBqkMNL72iiCOXeXXT/+PZaSn0F4/DQ5ozbTAlXSpiIlgSv8mTM5AmRTf/0Qt6HUGtFQhmjN10Zx1q3kLzp/luOTUwZ7ykhmzyUoR+xVvS0Vjt7vmtf+jh8AwAA//++VzcvfwAAAA==
data:
  record.json: |-
    {
     "version": 1,
     "templates": {
      "side": {
       "phase": "rolled-back",
       "reason": "the edit was taken back",
       "announced": "rolled-back",
       "plan": {
        "steps": [
         20,
         50,
         100
        ],
        "soak": "20s",
        "timeout": "30s",
        "maxFailures": 0
       },
       "stable": {
        "id": "460c70119749a02f07f03f72b7326928edec89e6c0fc152a24333210aae667b2",
        "text": "1e1570a03aaff83b.gz"
       },
       "change": {
        "plan": {
         "steps": [
          20,
          50,
          100
         ],
         "soak": "20s",
         "timeout": "30s",
         "maxFailures": 0
        },
        "opened": "2026-01-01T00:01:03Z",
        "switched": "2026-01-01T00:01:20Z",
        "undo": "all",
        "affected": 5
       }
      }
     }
    }
kind: ConfigMap
metadata:
  name: injector-record
