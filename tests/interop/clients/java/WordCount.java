import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Materialized;

/** WordCount INPUT OUTPUT KEY=VALUE... counts the input's values, and writes each new count until it is killed. */
public class WordCount {
  public static void main(String[] arguments) {
    var settings = new Properties();
    settings.put("default.key.serde", Serdes.StringSerde.class);
    settings.put("default.value.serde", Serdes.StringSerde.class);
    for (int i = 2; i < arguments.length; i++) {
      var pair = arguments[i].split("=", 2);
      settings.put(pair[0], pair[1]);
    }

    var builder = new StreamsBuilder();
    builder.<String, String>stream(arguments[0])
        .groupBy((key, word) -> word, Grouped.as("words"))
        .count(Materialized.as("counts"))
        .toStream()
        .mapValues(count -> Long.toString(count))
        .to(arguments[1]);

    var streams = new KafkaStreams(builder.build(), settings);
    streams.setStateListener((state, before) -> {
      if (state == KafkaStreams.State.ERROR) Runtime.getRuntime().halt(1);
    });
    streams.start();
  }
}
