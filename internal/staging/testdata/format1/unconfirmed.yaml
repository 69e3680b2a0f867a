# A record as release 0.1.0 writes it. Clusters hold such records, so this file never changes.
apiVersion: v1
binaryData:
  3e9a5436c49b1d0f.gz: H4sIAAAAAAAA/xzMQarCMBAG4H1P8e+6Ce+NFTdzFeliqIMEM03ojCKE3F10//EdtZT6DEb30OaM60IJF0o4Ea0JXuXBWMgTIpv+6Jl8TKHWioQyZm+6MfpW95C86/Fd+i6mjNeSkE3uytC3WCv6t1X793zTsY55+gQAAP//zW4fPH8AAAA=
data:
  record.json: |-
    {
     "version": 1,
     "templates": {
      "side": {
       "phase": "paused",
       "reason": "there was no record of it, and some workloads are outdated in its text; if that text is good, run injector rollout promote side",
       "announced": "paused",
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
        "id": "c4244f4b82270966dc9769d58607f58fd4e94365ba15862e99a9722090f61016",
        "text": "3e9a5436c49b1d0f.gz"
       },
       "unconfirmed": true
      }
     }
    }
kind: ConfigMap
metadata:
  name: injector-record
