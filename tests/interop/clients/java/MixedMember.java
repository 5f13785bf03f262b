import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** MixedMember BOOTSTRAP TOPIC GROUP:ASSIGNOR_CLASS... joins each group, and prints "GROUP VALUE" until killed. */
public class MixedMember {
  public static void main(String[] args) {
    for (String member : List.of(args).subList(2, args.length)) {
      String[] parts = member.split(":");
      new Thread(() -> consume(args[0], args[1], parts[0], parts[1])).start();
    }
  }

  private static void consume(String bootstrap, String topic, String group, String assignor) {
    Map<String, Object> settings = Map.of(
        "bootstrap.servers", bootstrap,
        "group.id", group,
        "partition.assignment.strategy", "org.apache.kafka.clients.consumer." + assignor,
        "auto.offset.reset", "earliest",
        "heartbeat.interval.ms", 200);
    try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of(topic));
      while (true) {
        for (var record : consumer.poll(Duration.ofSeconds(1))) System.out.println(group + " " + record.value());
      }
    }
  }
}
