import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.source.ExactlyOnceSupport;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;

/** A source connector. Task N writes 0, 1, 2 and so on to partition N of `topic`, with N as the key. */
public class NumberSource extends SourceConnector {
  private String topic;

  @Override public String version() { return "1"; }
  @Override public void start(Map<String, String> settings) { topic = settings.get("topic"); }
  @Override public void stop() {}
  @Override public Class<Counter> taskClass() { return Counter.class; }

  @Override public ConfigDef config() {
    return new ConfigDef().define("topic", ConfigDef.Type.STRING, ConfigDef.Importance.HIGH, "Where to write");
  }

  @Override public List<Map<String, String>> taskConfigs(int tasks) {
    return IntStream.range(0, tasks).mapToObj(task -> Map.of("topic", topic, "task", String.valueOf(task))).toList();
  }

  @Override public ExactlyOnceSupport exactlyOnceSupport(Map<String, String> settings) {
    return ExactlyOnceSupport.SUPPORTED;
  }

  /** All that it knows after a restart is the offset that Connect has kept. */
  public static class Counter extends SourceTask {
    private static final int BATCH = 10;
    private static final long PAUSE_MS = 20;
    private static final long END = 100_000;

    private String topic;
    private String task;
    private long next;

    @Override public String version() { return "1"; }
    @Override public void stop() {}

    @Override public void start(Map<String, String> settings) {
      topic = settings.get("topic");
      task = settings.get("task");
      var offset = context.offsetStorageReader().offset(Map.of("task", task));
      next = offset == null ? 0 : (Long) offset.get("next");
    }

    @Override public List<SourceRecord> poll() throws InterruptedException {
      Thread.sleep(PAUSE_MS);
      var records = LongStream.range(next, Math.min(next + BATCH, END)).mapToObj(this::record).toList();
      next += records.size();
      return records;
    }

    private SourceRecord record(long number) {
      return new SourceRecord(Map.of("task", task), Map.of("next", number + 1), topic, Integer.valueOf(task),
          Schema.STRING_SCHEMA, task, Schema.INT64_SCHEMA, number);
    }
  }
}
