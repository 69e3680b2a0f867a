# A record as release 0.1.0 writes it. Clusters hold such records, so this file never changes.
apiVersion: v1
binaryData:
  1e1570a03aaff83b.gz: H4sIAAAAAAAA/xzMsQrCQAwG4L1P8W9dDk0rLnkV6RBqkMNL72iiCOXeXXT/+PZaSn0F4/DQ5ozbTAlXSpiIlgSv8mTM5AmRTf/0Qt6HUGtFQhmjN10Zx1q3kLzp/luOTUwZ7ykhmzyUoR+xVvS0Vjt7vmtf+jh8AwAA//++VzcvfwAAAA==
  3e9a5436c49b1d0f.gz: H4sIAAAAAAAA/xzMQarCMBAG4H1P8e+6Ce+NFTdzFeliqIMEM03ojCKE3F10//EdtZT6DEb30OaM60IJF0o4Ea0JXuXBWMgTIpv+6Jl8TKHWioQyZm+6MfpW95C86/Fd+i6mjNeSkE3uytC3WCv6t1X793zTsY55+gQAAP//zW4fPH8AAAA=
data:
  record.json: |-
    {
     "version": 1,
     "templates": {
      "side": {
       "phase": "progressing",
       "reason": "restarting app0",
       "announced": "progressing",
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
        "id": "c4244f4b82270966dc9769d58607f58fd4e94365ba15862e99a9722090f61016",
        "text": "3e9a5436c49b1d0f.gz"
       },
       "promoted": true,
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
        "steps": [
         {
          "percent": 20,
          "threshold": 101,
          "began": "2026-01-01T00:01:03Z"
         }
        ],
        "opened": "2026-01-01T00:01:03Z",
        "switched": "2026-01-01T00:01:03Z",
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
       }
      }
     }
    }
kind: ConfigMap
metadata:
  name: injector-record
