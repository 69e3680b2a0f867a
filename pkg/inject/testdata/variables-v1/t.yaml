template: |
  appContainers:
  - wrapCommand: [/env, --]
    env:
    - {name: TZ, value: UTC}
    - {name: NEW, value: -agent, mode: append}
    - {name: OWN, value: -agent, mode: prepend}
    - {name: SOURCED, value: a=1, mode: pairs}
