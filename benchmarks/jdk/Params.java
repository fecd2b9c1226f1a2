import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The NAME=NUMBER settings of harness/harness.h. They have no defaults here: the driver passes them all. */
final class Params {
  private final Map<String, Integer> values = new HashMap<>();

  Params(List<String> settings) {
    for (String setting : settings) {
      String[] parts = setting.split("=", 2);
      values.put(parts[0], Integer.valueOf(parts[1]));
    }
  }

  int get(String name) {
    Integer value = values.get(name);
    if (value == null) {
      throw new IllegalArgumentException("missing setting: " + name);
    }
    return value;
  }

  long pauseNanos() {
    return values.getOrDefault("pause_us", 0) * 1000L;
  }
}
