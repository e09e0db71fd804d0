import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.nio.channels.FileChannel.MapMode;
import launcher.Build;
import launcher.Jvm;

/** The controls of agent_heap.c. */
final class AgentHeap {
    static final String[] ENVIRONMENT = {Storm.preload("agent_heap"), "SOAK_AGENT=" + Build.AGENT};

    private final LongBuffer controls;

    AgentHeap(Jvm jvm) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(jvm.folder().resolve("agent-heap").toFile(), "rw")) {
            controls = file.getChannel().map(MapMode.READ_WRITE, 0, 3 * Long.BYTES)
                    .order(ByteOrder.nativeOrder()).asLongBuffer();
        }
    }

    void failPct(int share) {
        controls.put(0, share);
    }

    long failures() {
        return controls.get(1);
    }

    long liveBytes() {
        return controls.get(2);
    }
}
