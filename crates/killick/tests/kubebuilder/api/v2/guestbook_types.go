// Package v2 has a version that renames a field.
package v2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/conversion"

	v1 "example.com/guestbook/api/v1"
)

var GroupVersion = schema.GroupVersion{Group: "webapp.example.com", Version: "v2"}

type Guestbook struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              GuestbookSpec `json:"spec"`
}

type GuestbookSpec struct {
	Length int `json:"length"`
}

func (book *Guestbook) DeepCopyObject() runtime.Object {
	return &Guestbook{TypeMeta: book.TypeMeta, ObjectMeta: *book.ObjectMeta.DeepCopy(), Spec: book.Spec}
}

func (book *Guestbook) ConvertTo(hub conversion.Hub) error {
	stored := hub.(*v1.Guestbook)
	stored.ObjectMeta, stored.Spec.Pages = book.ObjectMeta, book.Spec.Length
	return nil
}

func (book *Guestbook) ConvertFrom(hub conversion.Hub) error {
	stored := hub.(*v1.Guestbook)
	book.ObjectMeta, book.Spec.Length = stored.ObjectMeta, stored.Spec.Pages
	return nil
}
