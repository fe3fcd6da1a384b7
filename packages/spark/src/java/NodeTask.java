package millrace;

import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.NoSuchElementException;
import millrace.Frame.Kind;
import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;
import scala.Product2;
import scala.Tuple2;

/**
 * One task, run in Node, as the blocks that it writes. Node asks and the JVM answers, all on the task's own thread, so
 * neither can wait for the other, and a failed fetch reaches Spark as it would from any task.
 */
final class NodeTask implements Iterator<Tuple2<BlockKey, byte[]>> {
  private static final int BYTES_AN_ANSWER = 1 << 20;

  private final Wave wave;
  private final int slot;
  private final TaskContext context;
  private final NodeProcess node;
  private final Map<Integer, scala.collection.Iterator<Product2<BlockKey, byte[]>>> readers = new HashMap<>();
  private Tuple2<BlockKey, byte[]> next;
  private boolean ended;
  private boolean trusted;

  NodeTask(Wave wave, Wave.Slot slot, TaskContext context) {
    this.wave = wave;
    this.slot = slot.index();
    this.context = context;
    node = NodeProcess.borrow(context);
    context.addTaskCompletionListener((TaskCompletionListener) done -> node.giveBack(trusted));
    node.prepare(wave);
    node.send(new Frame(Kind.TASK, slot.task(), wave.number, this.slot));
  }

  @Override
  public boolean hasNext() {
    while (next == null && !ended) {
      Frame frame = node.receive();
      int[] numbers = frame.numbers();
      switch (frame.kind()) {
        case BLOCK -> next = new Tuple2<>(new BlockKey(slot, numbers[0], numbers[1]), frame.bytes());
        case OPEN -> {
          var shuffle = wave.inputs.get(numbers[1]);
          readers.put(numbers[0], Wave.read(shuffle, numbers[2], numbers[3], numbers[4], numbers[5], context));
        }
        case MORE -> answer(numbers[0]);
        case OUTCOME -> {
          wave.outcomes.add(new Wave.Outcome(slot, context.attemptNumber(), frame.bytes()));
          ended = true;
          trusted = numbers[0] == 1;
        }
        default -> throw new IllegalStateException("Node sent " + frame.kind());
      }
    }
    return next != null;
  }

  @Override
  public Tuple2<BlockKey, byte[]> next() {
    if (!hasNext()) throw new NoSuchElementException();
    var block = next;
    next = null;
    return block;
  }

  private void answer(int reader) {
    var blocks = readers.get(reader);
    for (long sent = 0; sent < BYTES_AN_ANSWER && blocks.hasNext(); ) {
      var block = blocks.next();
      node.send(new Frame(Kind.BLOCK, block._2(), block._1().map(), block._1().sequence()));
      sent += block._2().length;
    }
    if (!blocks.hasNext()) readers.remove(reader);
    node.send(new Frame(readers.containsKey(reader) ? Kind.PAUSE : Kind.END));
  }
}
