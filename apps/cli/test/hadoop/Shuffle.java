import java.nio.file.*;
import java.util.*;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapred.*;
import org.apache.hadoop.util.ReflectionUtils;

/**
 * Partitions and sorts keys with Hadoop's classes. Each argument is a folder with `keys`, a line each, and `settings`,
 * a line for each NAME=VALUE. It gets `expected`: each part's name, and then its keys.
 */
public class Shuffle {
  record Key(Text text, byte[] bytes) {}

  @SuppressWarnings("unchecked")
  public static void main(String[] folders) throws Exception {
    for (String folder : folders) {
      JobConf conf = new JobConf(false);
      conf.setMapOutputKeyClass(Text.class);
      for (String setting : Files.readAllLines(Path.of(folder, "settings"))) {
        conf.set(setting.split("=", 2)[0], setting.split("=", 2)[1]);
      }
      Partitioner<Text, Text> partitioner = ReflectionUtils.newInstance(conf.getPartitionerClass(), conf);
      RawComparator<Text> comparator = conf.getOutputKeyComparator();

      List<List<Key>> parts = new ArrayList<>();
      for (int i = 0; i < conf.getNumReduceTasks(); i++) parts.add(new ArrayList<>());
      for (String line : Files.readAllLines(Path.of(folder, "keys"))) {
        Text text = new Text(line);
        DataOutputBuffer bytes = new DataOutputBuffer();
        text.write(bytes);
        Key key = new Key(text, Arrays.copyOf(bytes.getData(), bytes.getLength()));
        parts.get(partitioner.getPartition(text, new Text(), parts.size())).add(key);
      }

      StringBuilder expected = new StringBuilder();
      for (int i = 0; i < parts.size(); i++) {
        parts.get(i).sort((a, b) -> {
          int order = comparator.compare(a.bytes, 0, a.bytes.length, b.bytes, 0, b.bytes.length);
          // Of two keys that both lack a field, Hadoop calls each the lesser. That is a tie.
          int turned = comparator.compare(b.bytes, 0, b.bytes.length, a.bytes, 0, a.bytes.length);
          return Integer.signum(order) - Integer.signum(turned);
        });
        expected.append(String.format("part-%05d\n", i));
        for (Key key : parts.get(i)) expected.append(key.text).append('\n');
      }
      Files.writeString(Path.of(folder, "expected"), expected);
    }
  }
}
