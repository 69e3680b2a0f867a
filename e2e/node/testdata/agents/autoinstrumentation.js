// Stands in for OpenTelemetry's agent: it tells the collector who it is.
const { OTEL_EXPORTER_OTLP_ENDPOINT, OTEL_SERVICE_NAME, OTEL_RESOURCE_ATTRIBUTES } = process.env;

require("http")
  .request(`${OTEL_EXPORTER_OTLP_ENDPOINT}/v1/traces`, { method: "POST" }, (response) => response.resume())
  .end(`service.name=${OTEL_SERVICE_NAME},${OTEL_RESOURCE_ATTRIBUTES}`);
