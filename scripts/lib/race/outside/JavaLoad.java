import java.lang.management.ManagementFactory;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.zip.CRC32C;

import com.sun.management.OperatingSystemMXBean;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * What `load produce` does for one producer without keys, on the Java client. The first half of the records is not
 * timed: it warms this JVM.
 *
 * <p>JavaLoad BROKERS TOPIC PARTITIONS RECORDS RECORD_SIZE BATCH_SIZE BURST BURSTS
 */
public class JavaLoad {
    private static final long MULTIPLIER = 1_000_003;

    private final String topic;
    private final int partitions;
    private final int burst;
    private final byte[][] values = new byte[251][];
    private final KafkaProducer<byte[], byte[]> producer;

    private JavaLoad(String[] words) {
        topic = words[1];
        partitions = Integer.parseInt(words[2]);
        burst = Integer.parseInt(words[6]);
        Random random = new Random(1);
        for (int i = 0; i < values.length; i++) {
            values[i] = new byte[Integer.parseInt(words[4])];
            random.nextBytes(values[i]);
        }
        int batchSize = Integer.parseInt(words[5]);
        Map<String, Object> settings = Map.of("bootstrap.servers", words[0], "linger.ms", 5, "batch.size", batchSize,
                "buffer.memory", batchSize * Long.parseLong(words[7]), "send.buffer.bytes", -1);
        producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
    }

    private int partition(int index) {
        return index / burst % partitions;
    }

    private void write(int from, int to) {
        for (int index = from; index < to; index++) {
            producer.send(new ProducerRecord<>(topic, partition(index), null, values[index % values.length]),
                    (metadata, failure) -> {
                        if (failure != null) {
                            System.err.println("JavaLoad: " + failure);
                            Runtime.getRuntime().halt(1);
                        }
                    });
        }
        producer.flush();
    }

    private long checksum(int records) {
        long[] slots = new long[partitions];
        for (int index = 0; index < records; index++) {
            CRC32C crc = new CRC32C();
            crc.update(values[index % values.length]);
            slots[partition(index)] = slots[partition(index)] * MULTIPLIER + crc.getValue();
        }
        long all = 0;
        for (long slot : slots) {
            all = all * MULTIPLIER + slot;
        }
        return all;
    }

    public static void main(String[] words) throws Exception {
        JavaLoad load = new JavaLoad(words);
        OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        int records = Integer.parseInt(words[3]);
        int untimed = records / 2;
        load.write(0, untimed);
        System.out.println("{\"ready\":true}");
        System.in.readAllBytes();

        long start = System.nanoTime();
        long cpuBefore = system.getProcessCpuTime();
        load.write(untimed, records);
        double seconds = (System.nanoTime() - start) / 1e9;
        double cpu = (system.getProcessCpuTime() - cpuBefore) / 1e9;
        System.out.printf(Locale.ROOT,
                "{\"records\":%d,\"untimed\":%d,\"checksum\":\"%x\",\"seconds\":%f,\"cpu_seconds\":%f}%n",
                records, untimed, load.checksum(records), seconds, cpu);
        load.producer.close();
    }
}
