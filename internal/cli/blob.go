package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/jstorm-yarn/jstorm-yarn/internal/cluster"
	"github.com/jstorm-yarn/jstorm-yarn/internal/rpc"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
	"github.com/jstorm-yarn/jstorm-yarn/internal/suggest"
)

func blobCommand(t *target) *cobra.Command {
	put := &cobra.Command{
		Use: "put KEY FILE", Short: "Store a file under a key, in place of any that has it", Args: arguments(2, 2), RunE: t.onLeader(putBlob),
		Example: "  jstorm-yarn blob put model model.bin",
	}
	get := &cobra.Command{
		Use: "get KEY [FILE]", Short: "Write a blob to a file, or print it", Args: arguments(1, 2), RunE: t.onLeader(hintingKeys(getBlob)),
		Example: "  jstorm-yarn blob get model model.bin",
	}
	remove := &cobra.Command{
		Use: "remove KEY", Aliases: []string{"rm"}, Short: "Delete a blob", Args: arguments(1, 1), RunE: t.onLeader(hintingKeys(removeBlob)),
		Example: "  jstorm-yarn blob remove model",
	}
	list := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the keys, those of topologies' files too", Args: arguments(0, 0),
		Example: "  jstorm-yarn blob list",
	}
	asJSON := jsonFlag(list)
	list.RunE = t.onLeader(func(cmd *cobra.Command, c *cluster.Cluster, _ []string) error {
		keys, err := query(cmd, c, blobKeys)
		if *asJSON && err == nil {
			return printJSON(cmd, keys)
		}
		for _, key := range keys {
			fmt.Fprintln(cmd.OutOrStdout(), printable(key))
		}
		return err
	})
	return parent("blob", "Keep files in the cluster's blob store", put, get, list, remove)
}

func isMissingBlob(err error) bool {
	_, missing := errors.AsType[*stormthrift.KeyNotFoundException](err)
	return missing
}

// hintingKeys says which key was meant, if the first argument is no blob's.
func hintingKeys(do run) run {
	return func(cmd *cobra.Command, c *cluster.Cluster, args []string) error {
		err := do(cmd, c, args)
		if !isMissingBlob(err) {
			return err
		}
		keys, _ := query(cmd, c, blobKeys) // only for the hint
		return fmt.Errorf("%s; %s", rpc.Message(err), suggest.Among(args[0], "blobs", keys))
	}
}

func putBlob(cmd *cobra.Command, c *cluster.Cluster, args []string) error {
	return change(cmd, c, "Stored "+args[0], func(ctx context.Context, nimbus *rpc.Client, _ string) error {
		session, err := nimbus.BeginUpdateBlob(ctx, args[0])
		if isMissingBlob(err) {
			session, err = nimbus.BeginCreateBlob(ctx, args[0], &stormthrift.SettableBlobMeta{})
		}
		if err != nil {
			return err
		}
		if err := sendFile(cmd, args[1], func(chunk []byte) error { return nimbus.UploadBlobChunk(ctx, session, chunk) }); err != nil {
			_ = nimbus.CancelBlobUpload(ctx, session) // it expires otherwise
			return err
		}
		return nimbus.FinishBlobUpload(ctx, session)
	})
}

func removeBlob(cmd *cobra.Command, c *cluster.Cluster, args []string) error {
	tries := 0
	return change(cmd, c, "Removed "+args[0], func(ctx context.Context, nimbus *rpc.Client, _ string) error {
		err := nimbus.DeleteBlob(ctx, args[0])
		if tries++; tries > 1 && isMissingBlob(err) {
			return nil // the try before the failover took effect
		}
		return err
	})
}

func getBlob(cmd *cobra.Command, c *cluster.Cluster, args []string) error {
	if len(args) == 1 {
		return download(cmd, c, args[0], cmd.OutOrStdout())
	}
	return saveFile(args[1], 0o600, func(w io.Writer) error { return download(cmd, c, args[0], w) })
}

// download carries on where it was after a failover, if the blob is the same.
func download(cmd *cobra.Command, c *cluster.Cluster, key string, w io.Writer) error {
	ctx := cmd.Context()
	var written, version int64
	return c.Call(ctx, func(nimbus *rpc.Client) error {
		begun, err := nimbus.BeginBlobDownload(ctx, key)
		if err != nil {
			return err
		}
		if written > 0 && begun.Version != version {
			return fmt.Errorf("blob %q changed while it was being read; get it again", key)
		}
		version = begun.Version
		for skip := written; ; {
			chunk, err := nimbus.DownloadBlobChunk(ctx, begun.Session)
			if err != nil || len(chunk) == 0 {
				return err
			}
			skipped := min(skip, int64(len(chunk)))
			n, err := w.Write(chunk[skipped:])
			if written, skip = written+int64(n), skip-skipped; err != nil {
				return err
			}
		}
	})
}

func blobKeys(nimbus *rpc.Client, ctx context.Context) ([]string, error) { //nolint:revive // the order of a method expression
	keys, session := []string{}, ""
	for {
		page, err := nimbus.ListBlobs(ctx, session)
		if err != nil || len(page.Keys) == 0 {
			return keys, err
		}
		keys, session = append(keys, page.Keys...), page.Session
	}
}
