import java.io.FileReader;
import weka.classifiers.trees.J48;
import weka.core.Instances;

/** Prints the seconds of each build with its first predictions, and then the number of leaves. */
public class TimeJ48 {
    public static void main(String[] args) throws Exception {
        Instances data = new Instances(new FileReader(args[0]));
        data.setClassIndex(data.numAttributes() - 1);
        int firstRows = Math.min(Integer.parseInt(args[2]), data.numInstances());
        J48 tree = new J48();
        for (int i = 0; i <= Integer.parseInt(args[1]); i++) {
            long start = System.nanoTime();
            tree.buildClassifier(data);
            for (int row = 0; row < firstRows; row++) {
                tree.classifyInstance(data.instance(row));
            }
            System.out.println((System.nanoTime() - start) / 1e9);
        }
        System.out.println(tree.measureNumLeaves());
    }
}
