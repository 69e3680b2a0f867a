public class App {
  public static void main(String[] args) {
    System.out.println("own option: " + System.getProperty("own"));
  }
}
