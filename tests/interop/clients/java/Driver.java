import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** The driver of the Java client; ../../drivers.py describes its command line. */
public record Driver(String bootstrap, String topic, List<String[]> records) {
  public static void main(String[] arguments) throws Exception {
    if (arguments[0].equals("join")) {
      new Driver(arguments[1], arguments[2], List.of()).join(arguments[3], arguments[4], Integer.parseInt(arguments[5]));
      return;
    }
    if (arguments[0].equals("transact")) {
      var steps = List.of(arguments).subList(7, arguments.length);
      new Driver(arguments[1], arguments[2], List.of())
          .transact(arguments[3], arguments[4], Integer.parseInt(arguments[5]), arguments[6], steps);
      return;
    }
    var lines = new BufferedReader(new InputStreamReader(System.in)).lines();
    var driver = new Driver(arguments[0], arguments[1], lines.map(line -> line.split(",", -1)).toList());
    for (int i = 3; i < arguments.length; i++) driver.write(i - 3, arguments[i]);
    driver.read(Integer.parseInt(arguments[2]));
  }

  void write(int partition, String codec) throws Exception {
    Map<String, Object> settings = Map.of("bootstrap.servers", bootstrap, "compression.type", codec);
    try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
      var acknowledgements = new ArrayList<Future<?>>();
      for (var fields : records) {
        var timestamp = Long.valueOf(fields[0]);
        var record = new ProducerRecord<>(topic, partition, timestamp, decode(fields[1]), decode(fields[2]));
        for (int i = 3; i < fields.length; i += 2) {
          record.headers().add(new String(decode(fields[i]), StandardCharsets.UTF_8), decode(fields[i + 1]));
        }
        acknowledgements.add(producer.send(record));
      }
      for (var acknowledgement : acknowledgements) acknowledgement.get();
    }
  }

  void read(int partitions) {
    Map<String, Object> settings = Map.of("bootstrap.servers", bootstrap);
    try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      consumer.assign(IntStream.range(0, partitions).mapToObj(i -> new TopicPartition(topic, i)).toList());
      consumer.seekToBeginning(consumer.assignment());
      for (int left = partitions * records.size(); left > 0; ) {
        for (var record : consumer.poll(Duration.ofSeconds(1))) {
          var line = new StringBuilder(record.partition() + "," + record.offset() + "," + record.timestamp());
          line.append(encode(record.key())).append(encode(record.value()));
          for (var header : record.headers()) {
            line.append(encode(header.key().getBytes(StandardCharsets.UTF_8))).append(encode(header.value()));
          }
          System.out.println(line);
          left--;
        }
      }
    }
  }

  KafkaConsumer<String, String> member(String group, String protocol) {
    Map<String, Object> settings = Map.of("bootstrap.servers", bootstrap, "group.id", group, "group.protocol", protocol,
        "auto.offset.reset", "earliest", "enable.auto.commit", false, "fetch.max.wait.ms", 50,
        "isolation.level", "read_committed", "max.poll.records", 1);
    var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    consumer.subscribe(List.of(topic));
    return consumer;
  }

  void join(String group, String protocol, int count) {
    try (var consumer = member(group, protocol)) {
      for (int left = count; left > 0; ) {
        for (var record : consumer.poll(Duration.ofSeconds(1))) {
          System.out.println(record.partition() + "," + record.offset() + "," + record.value());
          left--;
        }
      }
      consumer.commitSync();
    }
  }

  KafkaProducer<String, String> transactional(String id) {
    Map<String, Object> settings = Map.of("bootstrap.servers", bootstrap, "transactional.id", id);
    var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    producer.initTransactions();
    return producer;
  }

  /** Its group speaks KIP-848, so that offsets come with a member epoch. The other drivers send a generation. */
  void transact(String group, String output, int partitions, String id, List<String> steps) throws Exception {
    try (var consumer = member(group, "consumer"); var producer = transactional(id)) {
      for (var step : steps) {
        var polled = consumer.poll(Duration.ZERO);
        while (polled.isEmpty()) polled = consumer.poll(Duration.ofSeconds(1));
        var record = polled.iterator().next();
        producer.beginTransaction();
        for (int i = 0; i < partitions; i++) producer.send(new ProducerRecord<>(output, i, null, record.value())).get();
        producer.sendOffsetsToTransaction(polled.nextOffsets(), consumer.groupMetadata());
        switch (step) {
          case "commit" -> producer.commitTransaction();
          case "abort" -> {
            producer.abortTransaction();
            consumer.seek(new TopicPartition(topic, record.partition()), record.offset());
          }
          default -> {
            transactional(id).close();
            try {
              producer.commitTransaction();
            } catch (ProducerFencedException expected) {
              System.out.println("fenced");
            }
          }
        }
      }
    }
  }

  static byte[] decode(String field) {
    return field.equals("-") ? null : HexFormat.of().parseHex(field);
  }

  static String encode(byte[] bytes) {
    return "," + (bytes == null ? "-" : HexFormat.of().formatHex(bytes));
  }
}
