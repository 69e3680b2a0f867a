import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;

/** Stands in for OpenTelemetry's agent: before the application starts, it tells the collector who it is. */
public class Agent {
  public static void premain(String options) throws Exception {
    URI traces = URI.create(System.getenv("OTEL_EXPORTER_OTLP_ENDPOINT") + "/v1/traces");
    HttpURLConnection request = (HttpURLConnection) traces.toURL().openConnection();
    request.setDoOutput(true);
    try (OutputStream body = request.getOutputStream()) {
      body.write(("service.name=" + System.getenv("OTEL_SERVICE_NAME") + "," + System.getenv("OTEL_RESOURCE_ATTRIBUTES")).getBytes());
    }
    request.getResponseCode();
  }
}
