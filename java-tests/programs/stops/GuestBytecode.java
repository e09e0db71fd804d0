package stops;

import static org.objectweb.asm.Opcodes.ACC_PUBLIC;
import static org.objectweb.asm.Opcodes.ACC_STATIC;
import static org.objectweb.asm.Opcodes.ACONST_NULL;
import static org.objectweb.asm.Opcodes.ALOAD;
import static org.objectweb.asm.Opcodes.ATHROW;
import static org.objectweb.asm.Opcodes.GETSTATIC;
import static org.objectweb.asm.Opcodes.GOTO;
import static org.objectweb.asm.Opcodes.ICONST_0;
import static org.objectweb.asm.Opcodes.IDIV;
import static org.objectweb.asm.Opcodes.INVOKESPECIAL;
import static org.objectweb.asm.Opcodes.INVOKEVIRTUAL;
import static org.objectweb.asm.Opcodes.POP;
import static org.objectweb.asm.Opcodes.RETURN;
import static org.objectweb.asm.Opcodes.V1_5;

import common.Work;
import java.util.Map;
import java.util.function.Consumer;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;

/** Guests that javac would not write. */
final class GuestBytecode extends ClassLoader {
    private static final String NAME = "stops/GuestMade";
    private static final int TREE_DEPTH = 100;

    private final ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);

    private GuestBytecode() {
        super(GuestBytecode.class.getClassLoader());
        writer.visit(V1_5, ACC_PUBLIC, NAME, null, "java/lang/Object", new String[] {"common/Work$Body"});
        method("<init>", (code, start) -> {
            code.visitVarInsn(ALOAD, 0);
            code.visitMethodInsn(INVOKESPECIAL, "java/lang/Object", "<init>", "()V", false);
            code.visitInsn(RETURN);
        });
    }

    private interface Code {
        void write(MethodVisitor code, Label start);
    }

    static void addTo(Map<String, Work.Body> guests) throws ReflectiveOperationException {
        guests.put("cpu-covered-jump", covered((code, handler) -> code.visitJumpInsn(GOTO, handler)));
        guests.put("cpu-covered-throw", covered((code, handler) -> code.visitInsn(ATHROW)));
        guests.put("cpu-covered-division", covered((code, handler) -> {
            code.visitInsn(ICONST_0);
            code.visitInsn(ICONST_0);
            code.visitInsn(IDIV);
            code.visitInsn(RETURN);
        }));
        guests.put("cpu-covered-switch", covered((code, handler) -> {
            code.visitInsn(ICONST_0);
            code.visitLookupSwitchInsn(handler, new int[0], new Label[0]);
        }));
        guests.put("cpu-covered-recursion", covered((code, handler) -> {
            call(code, "run");
            code.visitJumpInsn(GOTO, handler);
        }));
        guests.put("cpu-tree", tree(false));
        guests.put("cpu-tree-catch", tree(true));
        guests.put("cpu-tower-hash", tower(GuestJdkCalls.nest()));
    }

    /** A method that throws into a handler which covers all of itself. */
    private static Work.Body covered(Code handlerCode) throws ReflectiveOperationException {
        GuestBytecode maker = new GuestBytecode();
        maker.method("run", (code, start) -> {
            Label handler = new Label();
            Label end = new Label();
            code.visitTryCatchBlock(start, end, handler, null);
            code.visitInsn(ACONST_NULL);
            code.visitInsn(ATHROW);
            code.visitLabel(handler);
            handlerCode.write(code, handler);
            code.visitLabel(end);
        });
        return maker.load();
    }

    /** Each method calls the next twice, so there is neither a loop nor recursion. */
    private static Work.Body tree(boolean catches) throws ReflectiveOperationException {
        GuestBytecode maker = new GuestBytecode();
        for (int level = 0; level < TREE_DEPTH; level++) {
            String next = "level" + (level + 1);
            Consumer<MethodVisitor> callAndReturn = code -> {
                call(code, next);
                code.visitInsn(RETURN);
            };
            maker.method(level == 0 ? "run" : "level" + level, (code, start) -> {
                Label handler = new Label();
                if (catches) {
                    code.visitTryCatchBlock(start, handler, handler, null);
                }
                call(code, next);
                callAndReturn.accept(code);
                if (catches) {
                    code.visitLabel(handler);
                    code.visitInsn(POP);
                    callAndReturn.accept(code);
                }
            });
        }
        maker.method("level" + TREE_DEPTH, (code, start) -> code.visitInsn(RETURN));
        return maker.load();
    }

    /** Each method calls the next, catches the stop, and goes into a JDK call that never ends. */
    private static Work.Body tower(Object endless) throws ReflectiveOperationException {
        GuestBytecode maker = new GuestBytecode();
        maker.writer.visitField(ACC_PUBLIC | ACC_STATIC, "endless", "Ljava/lang/Object;", null, null);
        for (int level = 0; level <= TREE_DEPTH; level++) {
            String next = level < TREE_DEPTH ? "level" + (level + 1) : null;
            maker.method(level == 0 ? "run" : "level" + level, (code, start) -> {
                if (next != null) {
                    Label handler = new Label();
                    code.visitTryCatchBlock(start, handler, handler, null);
                    call(code, next);
                    code.visitInsn(RETURN);
                    code.visitLabel(handler);
                }
                code.visitFieldInsn(GETSTATIC, NAME, "endless", "Ljava/lang/Object;");
                code.visitMethodInsn(INVOKEVIRTUAL, "java/lang/Object", "hashCode", "()I", false);
                code.visitInsn(RETURN);
            });
        }
        Work.Body tower = maker.load();
        tower.getClass().getField("endless").set(null, endless);
        return tower;
    }

    private static void call(MethodVisitor code, String name) {
        code.visitVarInsn(ALOAD, 0);
        code.visitMethodInsn(INVOKEVIRTUAL, NAME, name, "()V", false);
    }

    private void method(String name, Code body) {
        MethodVisitor code = writer.visitMethod(ACC_PUBLIC, name, "()V", null, null);
        Label start = new Label();
        code.visitLabel(start);
        body.write(code, start);
        code.visitMaxs(0, 0);
    }

    private Work.Body load() throws ReflectiveOperationException {
        byte[] bytes = writer.toByteArray();
        return (Work.Body) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
    }
}
