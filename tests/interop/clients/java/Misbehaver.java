import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Misbehaver BOOTSTRAP gets two writes refused, and has a consumer of each protocol stop polling. It never ends. */
public class Misbehaver {
  public static void main(String[] args) throws InterruptedException {
    write(args[0], "java-large", "small", 2000);
    write(args[0], "java-careful", "strict", 1);
    for (String protocol : List.of("classic", "consumer")) stall(args[0], protocol);
    Thread.currentThread().join();
  }

  private static void write(String bootstrap, String client, String topic, int size) throws InterruptedException {
    Map<String, Object> settings =
        Map.of("bootstrap.servers", bootstrap, "client.id", client, "retries", 0, "enable.idempotence", false);
    try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
      producer.send(new ProducerRecord<>(topic, new byte[size])).get();
    } catch (ExecutionException refused) {
      System.out.println(refused.getCause());
    }
  }

  private static void stall(String bootstrap, String protocol) {
    Map<String, Object> settings = Map.of(
        "bootstrap.servers", bootstrap,
        "client.id", "java-stuck",
        "group.id", protocol,
        "group.protocol", protocol,
        "max.poll.interval.ms", 2000);
    var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    consumer.subscribe(List.of("small"));
    while (consumer.assignment().isEmpty()) consumer.poll(Duration.ofMillis(100));
    consumer.poll(Duration.ofMillis(100));
  }
}
