# A record as release 0.1.0 writes it. Clusters hold such records, so this file never changes.
apiVersion: v1
binaryData:
  1e1570a03aaff83b.gz: H4sIAAAAAAAA/xzMsQrCQAwG4L1P8W9dDk0rLnkV6RBqkMNL72iiCOXeXXT/+PZaSn0F4/DQ5ozbTAlXSpiIlgSv8mTM5AmRTf/0Qt6HUGtFQhmjN10Zx1q3kLzp/luOTUwZ7ykhmzyUoR+xVvS0Vjt7vmtf+jh8AwAA//++VzcvfwAAAA==
  5c45ec61f671576d.gz: H4sIAAAAAAAA/xzMQarCMBAG4H1P8e+6Ce+NFTdzFeliiIMGM03ojCCU3F10//Htrdb2Csbhod0Z14USLpRwIloTvMmTsZAnRDH90TP5mEKtVwllzN41M47ctpCy6f5djk1MGXkXfyQUk7sy9C3Wq/7lZv9ebjrWMU+fAAAA//+PTmgLggAAAA==
data:
  record.json: |-
    {
     "version": 1,
     "templates": {
      "side": {
       "phase": "rolled-back",
       "reason": "app0 failed: pod app0-3: container side: CrashLoopBackOff",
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
       "candidate": {
        "id": "bcabe436354d7f7f08d1b1be15a7b59cb326c61cb6fc9a6d37104945dc8684f3",
        "text": "5c45ec61f671576d.gz"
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
        "undo": "all",
        "inFlight": [
         {
          "workload": "app0",
          "purpose": "candidate",
          "try": 1,
          "stamp": "2026-01-01T00:01:09Z",
          "previous": "",
          "generation": 1,
          "spec": "good",
          "deadline": "2026-01-01T00:01:39Z"
         }
        ],
        "affected": 5
       },
       "failed": {
        "app0": "pod app0-3: container side: CrashLoopBackOff"
       }
      }
     }
    }
kind: ConfigMap
metadata:
  name: injector-record
