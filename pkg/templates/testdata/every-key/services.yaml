match: {kinds: [Service, example.com/Widget], operations: [CREATE, UPDATE]}
template: "metadata: {labels: {seen: a}}"
