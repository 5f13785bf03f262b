import java.io.FileReader;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** The driver that test_secured.py describes. */
public class SecuredClient {
  public static void main(String[] args) throws Exception {
    for (int i = 1; i < args.length; i += 2) {
      String topic = args[i];
      var settings = new Properties();
      settings.load(new FileReader(args[i + 1]));
      String other = "allowed";
      try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
        producer.send(new ProducerRecord<>(topic, "hello")).get();
        producer.send(new ProducerRecord<>(args[0], "hello")).get();
      } catch (ExecutionException failure) {
        if (!(failure.getCause() instanceof TopicAuthorizationException)) throw failure;
        other = "refused";
      }
      settings.put("group.id", topic);
      settings.put("auto.offset.reset", "earliest");
      try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
        consumer.subscribe(List.of(topic));
        System.out.println(consumer.poll(Duration.ofMinutes(1)).iterator().next().value() + " " + other);
      }
    }
  }
}
